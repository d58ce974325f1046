"""The failures that `migrate explain --log` knows. The first that matches a line counts."""

from codemods.symptoms import distributed, versions

SYMPTOMS = [*distributed.SYMPTOMS, *versions.SYMPTOMS]
