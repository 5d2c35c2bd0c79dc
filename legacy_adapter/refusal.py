class Refusal(Exception):
    """The answer to a request that stored nothing. `detail` never quotes a value."""

    def __init__(self, status: int, code: str, detail: str) -> None:
        super().__init__(detail)
        self.status = status
        self.code = code
        self.detail = detail
