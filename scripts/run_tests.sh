#!/usr/bin/env bash
# Install everything that the tests need into .venv, then run them. Arguments are passed to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."

[ -d .venv ] || python3.15 -m venv .venv
. .venv/bin/activate
pip install --quiet uv
uv pip install --quiet --compile-bytecode -e ".[test]"

# The web UI's tests drive the Chromium on PATH, or else Playwright's own.
if ! command -v chromium >/dev/null; then
    if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium fonts-dejavu-core >/dev/null
    else
        playwright install chromium
    fi
fi

# One test saves marks.tsv with LibreOffice. Outside CI, it is skipped if that is missing.
if ! command -v soffice >/dev/null && [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends libreoffice-calc >/dev/null
fi

# spaCy's English model is not a PyPI package: it comes from conda-forge or from spaCy's own releases.
if ! pip show --quiet en_core_web_sm 2>/dev/null; then
    if command -v micromamba >/dev/null; then
        micromamba create --yes --quiet --no-deps --prefix "$PWD/.venv/parser" -c conda-forge spacy-model-en_core_web_sm
        site_packages=$(python -c "import sysconfig; print(sysconfig.get_path('purelib'))")
        find .venv/parser -name "en_core_web_sm*" -type d -prune -exec cp -r {} "$site_packages" ";"
    else
        python -m spacy download en_core_web_sm
    fi
fi

pytest -n auto "$@"
