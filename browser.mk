# Included by the Makefile, which makes $(VENV).

.PHONY: browser
browser: ## Install a Chromium for rendering, unless there is one
	@$(VENV)/bin/python -m pagelake.render.chromium 2>/dev/null || { \
		if [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-cache show chromium-headless-shell >/dev/null 2>&1; then \
			DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends chromium-headless-shell; \
		else \
			$(VENV)/bin/python -m playwright install --only-shell chromium; \
		fi && $(VENV)/bin/python -m pagelake.render.chromium; }
