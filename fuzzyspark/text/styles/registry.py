"""The styles by name."""

from fuzzyspark.text.styles.address import AddressStyle
from fuzzyspark.text.styles.base import Style
from fuzzyspark.text.styles.company import CompanyStyle
from fuzzyspark.text.styles.contacts import EmailStyle, PhoneStyle, UrlStyle
from fuzzyspark.text.styles.person import PersonStyle
from fuzzyspark.text.styles.product import ProductStyle

STYLES: dict[str | None, Style] = {
    None: Style(),
    "person": PersonStyle(),
    "company": CompanyStyle(),
    "address": AddressStyle(),
    "product": ProductStyle(),
    "email": EmailStyle(),
    "phone": PhoneStyle(),
    "url": UrlStyle(),
}
