# The server alone. Agents run on nodes, never in this image.
FROM python:3.13-slim AS build
RUN pip install --no-cache-dir uv
ENV UV_PROJECT_ENVIRONMENT=/opt/heyaira UV_COMPILE_BYTECODE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /source
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --no-install-project
COPY . .
RUN uv sync --frozen --no-dev --no-editable

FROM python:3.13-slim
COPY --from=build /opt/heyaira /opt/heyaira
ENV PATH=/opt/heyaira/bin:$PATH HEYAIRA_HOME=/state HEYAIRA_PROGRAMS=/opt/programs
# pg_dump and pg_restore, for `heyaira backup`. The version is that of compose.yaml's Postgres.
RUN python -c "from bridge import programs; programs.fetch('postgresql=18')" \
    && useradd --system --uid 10001 --create-home heyaira \
    && install -d -o heyaira -m 700 /state
USER heyaira
WORKDIR /state
EXPOSE 8000
CMD ["python", "-m", "heyaira.server", "web", "--host", "0.0.0.0", "--port", "8000"]
