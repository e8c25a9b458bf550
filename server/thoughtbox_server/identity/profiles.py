"""The roles that an agent can play on a team. Their words are in profiles.toml."""

import tomllib
from importlib.resources import files

from thoughtbox_protocol.records import Profile

_WORDS = tomllib.loads(files(__package__).joinpath("profiles.toml").read_text(encoding="utf-8"))


def model_names(profile: Profile) -> list[str]:
    return list(_WORDS["profiles"][profile]["models"])


def prompt(profile: Profile) -> str:
    models = "\n".join(f"- {name}: {_WORDS['models'][name]}" for name in model_names(profile))
    return (
        f"# {profile}\n\n{_WORDS['profiles'][profile]['charge']}\n\n"
        f"## Ways of thinking\n\n{models}\n\n## On this team\n\n{_WORDS['habits']}\n"
    )
