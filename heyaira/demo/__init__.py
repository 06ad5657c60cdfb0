"""What `heyaira demo` plays with: a sample repository and two synthetic agents."""
