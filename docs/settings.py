"""Prints settings.md from the config's own schema: `python docs/settings.py > docs/settings.md`."""

from diabolo.schemas.base import field_docstrings
from diabolo.schemas.config import RunConfig
from diabolo.schemas.data_options import DataOptions
from diabolo.schemas.goals import GOALS
from diabolo.schemas.model_options import ModelOptions

INTRODUCTION = """\
# Settings

Each setting can be a key in a YAML file (`--config run.yaml`), an assignment
(`--set code_size=8`), or a keyword of `diabolo.pipeline.run`. The common ones are options too
(`--code-size 8`). Options win over assignments, and those over the file.

```yaml
data: sensors.csv
missing: [-200]
model: [sparse, denoising]
body: {tied: true}    # or: --set body.tied=true
```

[Data](data.md) and [Models](models.md) say more. `make docs` makes this page from the schema.
"""


def section(title, settings):
    rows = [f"\n## {title}\n\n| setting | default | meaning |\n| --- | --- | --- |"]
    for name, meaning in field_docstrings(settings).items():
        field = settings.model_fields[name]
        unset = field.is_required() or field.default in (None, (), {})
        default = "" if unset else f"`{str(field.default).lower()}`"
        if name == "goal":
            meaning += f" One of {', '.join(f'`{goal}`' for goal in GOALS)}."
        rows.append(f"| `{name}` | {default} | {meaning} |")
    return "\n".join(rows) + "\n"


def page():
    sections = {"Data": DataOptions, "Model": ModelOptions, "Run": RunConfig}
    return INTRODUCTION + "".join(section(*item) for item in sections.items())


if __name__ == "__main__":
    print(page(), end="")
