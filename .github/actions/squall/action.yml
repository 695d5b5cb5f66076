name: squall
description: Install squall, let it seal the network and skip time on this runner, and run scenarios

inputs:
  path:
    description: The folder of scenarios. Leave it empty to only install squall, for `squall exec` or `cargo test`
    default: scenarios
  provider:
    description: A provider to test, as SOURCE=VERSION or SOURCE=./checkout
    default: ""
  shard:
    description: The part of the cases to run, such as 2/8
    default: 1/1
  junit:
    description: Where to write a JUnit report
    default: squall-junit.xml

runs:
  using: composite
  steps:
    - if: runner.os == 'Linux'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/prepare-host.sh"'

    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH/../../.."
        echo "hash=$(find Cargo.* crates -type f | sort | git hash-object --stdin-paths | git hash-object --stdin)" >>"$GITHUB_OUTPUT"
        echo "$RUNNER_TEMP/squall/bin" >>"$GITHUB_PATH"
        echo "SQUALL_CACHE=$RUNNER_TEMP/squall-cache" >>"$GITHUB_ENV"

    - id: installed
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/squall
        key: squall-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}

    - if: steps.installed.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --root "$RUNNER_TEMP/squall" --path "$GITHUB_ACTION_PATH/../../../crates/squall-cli"

    - uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/squall-cache/releases
        key: squall-tools-${{ runner.os }}-${{ runner.arch }}-${{ inputs.shard }}-${{ hashFiles('**/scenario.toml') }}
        restore-keys: squall-tools-${{ runner.os }}-${{ runner.arch }}-${{ inputs.shard }}-

    - if: inputs.path != ''
      shell: bash
      env:
        SCENARIOS: ${{ inputs.path }}
        PROVIDER: ${{ inputs.provider }}
        SHARD: ${{ inputs.shard }}
        JUNIT: ${{ inputs.junit }}
      run: squall run --shard "$SHARD" --junit "$JUNIT" ${PROVIDER:+--provider "$PROVIDER"} -- "$SCENARIOS"
