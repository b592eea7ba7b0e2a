import html
import re

from recommendations.models import Action
from tests.stored import run_jobs


def press(client, page, label):
    """Submits the page's action button, and returns the action with its preview made."""
    text = client.get(f"/clusters/prod/{page}").text
    url, inputs = re.search(rf'action="([^"]+)">((?:<input[^>]+>)+)<button[^>]*>{label}…', text).groups()
    fields = {
        name: html.unescape(value) for name, value in re.findall(r'name="(\w+)" value="([^"]*)"', inputs)
    }
    location = client.post(url, fields)["Location"]
    assert [job.error for job in run_jobs("preview-action")] == [""]
    return Action.objects.get(pk=location.split("/")[-2])
