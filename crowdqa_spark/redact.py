"""Keeps credentials out of manifests, reports and messages."""

import re

# A password may hold a slash, so it runs to the last @. A bare name before an @ may be a token, except on Azure.
_USER_INFO = re.compile(r"(?<=://)(?:[^\s/:@]*:[^\s]*|(?<!abfs://)(?<!abfss://)(?<!wasb://)(?<!wasbs://)[^\s/@]+)@")
_SECRET_VALUE = re.compile(
    r"(?i)([\w.-]*(?:secret|password|passwd|token|credential|signature|\bsig|(?:access|account|api)[._-]?key)[\w.-]*=)"
    r"[^\s&;,'\"]+"
)


def redact(text: str) -> str:
    return _SECRET_VALUE.sub(r"\1***", _USER_INFO.sub("***@", text))
