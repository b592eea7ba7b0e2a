"""Sign in to a running local server and save full-page screenshots.

python -m tests.services.screenshot --port 8000 --password SECRET --out shots / /clusters/demo/
"""

import argparse
import sys
from pathlib import Path

from django.utils.text import slugify

from tests.services.chromium import collect_errors, run_chromium, sign_in
from tests.services.processes import LOOPBACK


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", nargs="+", metavar="PATH")
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--user", default="admin")
    parser.add_argument("--password", required=True)
    parser.add_argument("--out", type=Path, required=True, help="folder for the PNG files")
    parser.add_argument("--width", type=int, default=1440)
    parser.add_argument("--dark", action="store_true")
    return parser.parse_args()


def main():
    options = parse_arguments()
    site_url = f"http://{LOOPBACK}:{options.port}"
    scheme = "dark" if options.dark else "light"
    with run_chromium() as browser:
        page = browser.new_page(viewport={"width": options.width, "height": 900}, color_scheme=scheme)
        errors = collect_errors(page)
        sign_in(page, site_url, options.user, options.password)
        for path in options.paths:
            response = page.goto(f"{site_url}/{path.lstrip('/')}", wait_until="networkidle")
            name = slugify(path.replace("/", " ")) or "home"
            file = options.out / f"{name}-{scheme}-{options.width}.png"
            page.screenshot(path=file, full_page=True)
            sys.stdout.write(f"{response.status} {file}\n")
    sys.stderr.writelines(f"console error: {error}\n" for error in errors)
    return 1 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
