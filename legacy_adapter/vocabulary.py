"""The fields of a dispatch, under the names by which profiles, files and results know them."""

REQUIRED = ("srvyDrawupNo", "patno", "formCd")
NEVER_REFUSING = ("sendDtm", "patNm", "mblNo")
FIELDS = (*REQUIRED, "srvyNo", "msgType", "sendYn", *NEVER_REFUSING, "msgId")
TERMS = ("grpCd", "validDays")  # what the survey lookup gives, unless the dispatch does

CHOICES = {"msgType": ("SEND", "SUBMIT", "CANCEL"), "sendYn": ("Y", "N")}  # the default is first
IGNORE = "IGNORE"  # the msgType, in a code table, of what is acknowledged and not stored

MAX_LENGTH = 200
MAX_VALID_DAYS = 36500
