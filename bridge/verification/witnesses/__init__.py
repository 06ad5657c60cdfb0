"""Witnesses: small additions to a candidate's tests that leave marks, for one watched run.

The marks go to the file `marks` in the folder that `HEYAIRA_WITNESS` names, one a line:

| Mark    | Meaning                                                   |
| ------- | --------------------------------------------------------- |
| `+NAME` | A test, a test script or the import of new code began.    |
| `-NAME` | It came to its own end.                                   |
| `?NAME` | New code left a shell, which may be that test script's.   |
| `!`     | New code ended a test with success, or blunted a failure. |
"""
