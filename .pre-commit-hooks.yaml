# A finding can span files, and deleting a file can cause one, so each hook checks the whole
# project once on every commit.
- id: dynalint
  name: dynalint
  description: Check DynamoDB designs, with dynalint built from source
  entry: dynalint check --base auto --new-only
  language: rust
  pass_filenames: false
  always_run: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: 3.2.0

- id: dynalint-system
  name: dynalint
  description: Check DynamoDB designs, with the dynalint that is on PATH
  entry: dynalint check --base auto --new-only
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: 3.2.0
