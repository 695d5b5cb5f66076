name: A failure to reproduce
description: A flaky Terraform run that squall should reproduce, or that it gets wrong. `squall replay` reads this form
body:
  - type: markdown
    attributes:
      value: Remove keys, tokens and account ids before you paste.
  - type: textarea
    id: versions
    attributes:
      label: Terraform and provider versions
      description: The output of `terraform version`
      render: text
    validations:
      required: true
  - type: textarea
    id: configuration
    attributes:
      label: Terraform configuration
      description: The resources that fail, and those that they depend on
      render: hcl
  - type: textarea
    id: output
    attributes:
      label: Actual behaviour
      description: The whole error. A `TF_LOG=debug` log helps too
      render: text
    validations:
      required: true
  - type: input
    id: frequency
    attributes:
      label: How often, and after how long
      placeholder: One time in five, after ten minutes
  - type: textarea
    id: squall
    attributes:
      label: What squall did
      description: The command, its output and the output of `squall doctor`, if you ran it
      render: text
