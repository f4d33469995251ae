# Each target does its own set-up, through scripts/ros-env. See docs/install.md.
# DISTRO=jazzy or DISTRO=kilted picks the ROS 2 to install where none is sourced.

RUN := scripts/ros-env
INPUT ?= demo
DATA := "$${EMOTION_PERCEPTION_DATA:?must name the folder of recordings}"

.PHONY: demo test config models bench soak clean

# The shell reads INPUT from the environment, so any file name is safe.
export INPUT FPS
demo:
	@$(RUN) python -m emotion_perception.nodes.demo "$$INPUT" --fps="$$FPS"

test: export WITH := test
test:
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(RUN) pytest

config:
	$(RUN) python -m emotion_perception.nodes.parameter_file >config/emotion.yaml

models:
	$(RUN) python -m training $(DATA)

bench:
	$(RUN) python -m benchmarks $(DATA) $(if $(ONLY),--only $(ONLY))

soak:
	$(RUN) python -m benchmarks.soak $(DATA) $(if $(ONLY),--only $(ONLY))

clean:
	rm -rf .local
