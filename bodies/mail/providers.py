"""The servers of common providers, and what each wants in place of the usual password."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Provider:
    domains: str
    """Whole names, never patterns: a password must not go to a provider by a lookalike."""
    imap: str
    smtp: str
    advice: str = ""


APP_PASSWORD = "It takes only an app password, made in the account's security settings."
SWITCH = "IMAP must be switched on in its settings."
CODE = "Switch on IMAP in its settings, and use the authorization code that it then shows."

PROVIDERS = (
    Provider(
        "gmail.com googlemail.com",
        "imap.gmail.com",
        "smtp.gmail.com",
        "Gmail takes only an app password: https://myaccount.google.com/apppasswords.",
    ),
    Provider("icloud.com me.com mac.com", "imap.mail.me.com", "smtp.mail.me.com:587", APP_PASSWORD),
    Provider(
        "yahoo.com yahoo.ca yahoo.de yahoo.es yahoo.fr yahoo.it yahoo.co.in yahoo.co.uk "
        "yahoo.com.au yahoo.com.br ymail.com rocketmail.com",
        "imap.mail.yahoo.com",
        "smtp.mail.yahoo.com",
        APP_PASSWORD,
    ),
    Provider("aol.com aim.com", "imap.aol.com", "smtp.aol.com", APP_PASSWORD),
    Provider("fastmail.com fastmail.fm", "imap.fastmail.com", "smtp.fastmail.com", APP_PASSWORD),
    Provider("yandex.com yandex.ru ya.ru", "imap.yandex.com", "smtp.yandex.com", APP_PASSWORD),
    Provider("mail.ru inbox.ru list.ru bk.ru", "imap.mail.ru", "smtp.mail.ru", APP_PASSWORD),
    Provider("gmx.net gmx.de gmx.at gmx.ch", "imap.gmx.net", "mail.gmx.net", SWITCH),
    Provider("gmx.com gmx.us gmx.co.uk gmx.fr", "imap.gmx.com", "mail.gmx.com", SWITCH),
    Provider("web.de", "imap.web.de", "smtp.web.de", SWITCH),
    Provider("zoho.com zohomail.com", "imap.zoho.com", "smtp.zoho.com", SWITCH),
    Provider("posteo.de posteo.net", "posteo.de", "posteo.de"),
    Provider("mailbox.org", "imap.mailbox.org", "smtp.mailbox.org"),
    Provider("qq.com foxmail.com", "imap.qq.com", "smtp.qq.com", CODE),
    Provider("163.com", "imap.163.com", "smtp.163.com", CODE),
    Provider("126.com", "imap.126.com", "smtp.126.com", CODE),
)
MICROSOFT_SERVERS = ("outlook.office365.com", "outlook.office.com", "imap-mail.outlook.com")
MICROSOFT_NAMES = ("outlook", "hotmail", "live", "msn")
PROTON_DOMAINS = ("proton.me", "protonmail.com", "pm.me")


def of_domain(domain: str) -> Provider | None:
    return next((each for each in PROVIDERS if domain in each.domains.split()), None)


def of_server(host: str) -> Provider | None:
    return next((each for each in PROVIDERS if each.imap == host), None)
