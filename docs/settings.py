"""Prints settings.md from the config's own schema: `python docs/settings.py > docs/settings.md`."""

from diabolo.schemas.config import RunConfig
from diabolo.schemas.data_options import DataOptions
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


def section(title, names):
    rows = [f"\n## {title}\n\n| setting | default | meaning |\n| --- | --- | --- |"]
    for name in names:
        field = RunConfig.model_fields[name]
        unset = field.is_required() or field.default in (None, (), {})
        default = "" if unset else f"`{str(field.default).lower()}`"
        rows.append(f"| `{name}` | {default} | {' '.join(field.description.split())} |")
    return "\n".join(rows) + "\n"


def page():
    data, model = list(DataOptions.model_fields), list(ModelOptions.model_fields)
    rest = [name for name in RunConfig.model_fields if name not in data + model]
    return INTRODUCTION + section("Data", data) + section("Model", model) + section("Run", rest)


if __name__ == "__main__":
    print(page(), end="")
