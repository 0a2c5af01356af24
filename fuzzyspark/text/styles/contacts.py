"""Email addresses, phone numbers and web addresses. Nothing here touches the network."""

import re
from contextlib import suppress
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from fuzzyspark.text.styles.base import END, Style

_MAILBOX = re.compile(r"([^\s<>:;,()\"@+]{1,64})(?:\+[^\s@]{0,64})?\s?@\s?([^\s<>;,()\"?]{1,255})")
_TRACKING = re.compile(r"utm_\w+|gclid|fbclid|msclkid|mc_[ce]id")
_DEFAULT_PAGE = re.compile(r"/(?:(?:index|default)\.(?:html?|php|aspx?))?$")
_SCHEME = re.compile(r"([A-Za-z][\w+.-]*:)?//")
_WWW = re.compile(r"^www\d?\.")
_ROUTE = re.compile("!?/.")
"""A fragment that names a page of a one-page site."""


class ContactStyle(Style):
    def rewrite(self, text: str, region: str | None) -> str:
        return END.join(self.standardise(each.strip(), region) if each else "" for each in text.split(END))

    def standardise(self, value: str, region: str | None) -> str:
        raise NotImplementedError


class EmailStyle(ContactStyle):
    def standardise(self, value: str, region: str | None) -> str:
        """The bare address without its +tag. Gmail ignores dots."""
        if not (found := _MAILBOX.search(value.lower())):
            return value
        name, domain = found[1], found[2].rstrip(".")
        return (
            f"{name.replace('.', '')}@gmail.com"
            if domain in ("gmail.com", "googlemail.com")
            else f"{name}@{domain}"
        )


class PhoneStyle(ContactStyle):
    def standardise(self, value: str, region: str | None) -> str:
        """E.164 and any extension, or the bare digits if the country is unknown."""
        import phonenumbers  # slow to import

        value = re.sub(r"^(\d+)\.0$", r"\1", value)  # as a spreadsheet exports a number
        written = value if region else re.sub(r"^00", "+", value)
        try:
            number = phonenumbers.parse(written, region)
        except phonenumbers.NumberParseException:
            return phonenumbers.normalize_digits_only(value)
        extension = f"x{number.extension}" if number.extension else ""
        return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164) + extension


class UrlStyle(ContactStyle):
    def standardise(self, value: str, region: str | None) -> str:
        """Host, path and query, without what does not change the page."""
        try:
            parts = urlsplit(value if _SCHEME.match(value) else f"//{value}")
            host = _WWW.sub("", (parts.hostname or "").rstrip("."))
            port = parts.port if ":" in parts.netloc else None
            query = parts.query and urlencode(
                sorted(each for each in parse_qsl(parts.query, True) if not _TRACKING.fullmatch(each[0]))
            )
        except ValueError:
            return value
        if not host.isascii():
            with suppress(UnicodeError):
                host = host.encode("idna").decode()
        place = (
            host
            + (f":{port}" if port not in (None, 80, 443) else "")
            + _DEFAULT_PAGE.sub("", unquote(parts.path))
        )
        route = f"#{parts.fragment}" if _ROUTE.match(parts.fragment) else ""
        return place + (f"?{query}" if query else "") + route


def check_region(region: str) -> str:
    import phonenumbers

    if region.upper() not in phonenumbers.SUPPORTED_REGIONS:
        raise ValueError(f"{region!r} is not a country's ISO code, such as US, GB or DE")
    return region.upper()
