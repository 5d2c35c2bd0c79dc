from simulator import alimtalk, sender_profile


def simulator_settings(url: str) -> dict[str, str]:
    """Return the settings with which the product calls the simulator at `url`."""
    return {
        "HOSPITAL_URL": url,
        "NOTICE_PROVIDER": "survey.notices.nhn.NhnAlimtalk",
        "ALIMTALK_URL": url,
        "ALIMTALK_APP_KEY": "simulated-app",
        "ALIMTALK_SECRET_KEY": alimtalk.SECRET_KEY,
        "ALIMTALK_SENDER_KEY": "simulated-sender",
        "ALIMTALK_TEMPLATE_CODE": sender_profile.TEMPLATE_CODE,
    }


def pager_url(url: str, name: str = "") -> str:
    """Return the Apprise URL of a pager. Each name is a pager of its own."""
    return f"json://{url.removeprefix('http://')}/pager/{name}".rstrip("/")
