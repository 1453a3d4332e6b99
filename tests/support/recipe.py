"""recipe.py HEADING LANGUAGE: prints that block of docs/run.md. Of a workflow it prints the commands."""
import re
import sys
from pathlib import Path

import yaml

heading, language = sys.argv[1:]
page = (Path(__file__).parents[2] / "docs/run.md").read_text()
block = re.search(rf"(?s)### {heading}\n.*?```{language}\n(.*?)```", page)[1]
if heading == "GitHub Actions":
    block = "\n".join(step.get("run", "") for step in yaml.safe_load(block)["jobs"]["coverage"]["steps"])
elif heading == "GitLab":
    job = yaml.safe_load(block)["test"]
    block = "\n".join(["{", *job["script"], "} >log"])
    block += f"\ngrep -oP '{job['coverage'].strip('/')}' log"
    block += f"\ngrep -o 'filename=[^ ]*' {job['artifacts']['reports']['coverage_report']['path']}"
print(block)
