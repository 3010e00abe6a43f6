# `sam build` asks for build-<logical id> of each layer and function, from the project's root.
build-%:
	$(or $(VENV),.venv)/bin/python -m deploy.build $* "$(ARTIFACTS_DIR)"
