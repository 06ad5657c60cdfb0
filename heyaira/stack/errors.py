from workflow.protocol.errors import HeyAiraError


class StackError(HeyAiraError):
    code = "stack_failed"
