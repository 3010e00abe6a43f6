import pytest

from pagelake.raw.blocks import block_reason

ARTICLE = "<p>" + "A long and thoughtful paragraph about the web. " * 40


@pytest.mark.parametrize(
    "page",
    [
        "<title>Just a moment...</title><script>" + "x" * 90_000 + "</script>",
        "<title>Attention Required! | Cloudflare</title><h1>Sorry, you have been blocked</h1>",
        "<title>Access Denied</title><h1>Access Denied</h1>You don't have permission to access this server.",
        "<h1>Access denied</h1>",
        "<title>Shop</title><h1>Are you a robot?</h1><div class='g-recaptcha'></div>",
        "<title>Shop</title><p>Please verify you are a human to continue.</p><div class='h-captcha'></div>",
        "<h4>Enter the characters you see below</h4>We just need to make sure you're not a robot.",
        "<title>Shop</title><h1>Please complete the CAPTCHA</h1><div class='g-recaptcha'></div>",
        "<title>Shop</title><iframe src='https://geo.captcha-delivery.example/captcha/?cid=1'></iframe>",
        "<p>Our systems have detected unusual traffic from your computer network.",
        "<title>Zugriff verweigert</title><h1>Zugriff verweigert</h1>",
        "<title>Attention Required! | Cloudflare</title>" + ARTICLE,
        "<h1>Pardon Our Interruption</h1>",
        "<iframe src='/_Incapsula_Resource?x=1'>Request unsuccessful.</iframe>",
        f"<title>Shop</title><nav>{ARTICLE}</nav><h1>Are you a robot?</h1>",
    ],
    ids=range(15),
)
def test_block_pages(page):
    assert "block or captcha" in block_reason(page.encode())


@pytest.mark.parametrize(
    "page",
    [
        "<title>Access denied</title><h1>Access denied</h1><p>Verify you are human, it says." + ARTICLE,
        "<title>Access Denied | Books</title><h1>Access Denied</h1><p class='price'>$12</p>",
        "<title>Access Denied</title><h1>Access Denied</h1><p>A thriller.</p><b>$12.99</b>",
        "<form><textarea></textarea>Confirm you are not a robot<div class='g-recaptcha'>",
        "<title>How captchas work</title><h1>How captchas work</h1><p>They tell a robot from a human.",
        "<title>Forbidden Planet</title><h1>Forbidden Planet</h1>",
        "<title>Tea</title><h1>Tea</h1><footer>This site is protected by reCAPTCHA</footer>",
    ],
    ids=range(7),
)
def test_pages_that_only_sound_like_one(page):
    assert block_reason(page.encode()) is None
