from playwright.sync_api import expect

from tests.services.chromium import sign_in


def test_swagger_works_under_the_content_security_policy(live_server, page, admin, prod):
    admin.set_password("a long password")
    admin.save()
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    sign_in(page, f"{live_server.url}/api/v1/docs/", "admin", "a long password")

    page.get_by_placeholder("Filter by tag").fill("nodes")
    page.locator("#operations-tag-nodes").click()
    page.locator("#operations-nodes-nodes_list .opblock-summary-control").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()

    expect(page.locator(".live-responses-table")).to_contain_text('"cpu_used_m": 3000', timeout=60_000)
    assert [url for url in requested if not url.startswith((live_server.url, "data:", "blob:"))] == []
