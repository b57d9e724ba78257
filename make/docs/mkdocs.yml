# The site of `make docs`. It fetches nothing from other hosts.
site_name: evoke
docs_dir: !ENV MANUAL
use_directory_urls: false

validation: {omitted_files: warn, absolute_links: warn, unrecognized_links: warn, anchors: warn}
not_in_nav: |
  /include/
  /tests/

theme:
  name: material
  font: false
  icon: {logo: material/pulse}
  palette: {primary: blue grey, accent: deep orange}
  features: [navigation.sections, navigation.footer, content.code.copy]
extra_css: [site.css]
extra: {generator: false}

markdown_extensions:
  - tables
  - pymdownx.superfences:
      custom_fences:
        - {name: output, class: output, format: !!python/name:pymdownx.superfences.fence_code_format ''}
  - toc:
      permalink: true
      toc_depth: 3
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}} # as git hosts do

plugins:
  - search:
      separator: '[\s\-,:!=\[\]()"`/]+|\.(?!\d)'
  - mkdocstrings:
      handlers:
        python:
          paths: [../../src/python]
          options:
            docstring_style: null
            heading_level: 2
            show_root_toc_entry: false
            show_source: false
            show_bases: false
            separate_signature: true
            show_signature_annotations: true
            show_overloads: false
            merge_init_into_class: true
            members_order: __all__
            group_by_category: false
            line_length: 88
            filters: ["!^_"]

nav:
  - Home: README.md
  - Installing: docs/install.md
  - Tutorials:
      - docs/tutorials/compare-groups.md
      - docs/tutorials/predict-my-participants.md
      - docs/tutorials/fit-my-task.md
      - docs/tutorials/test-my-model.md
      - docs/tutorials/plan-a-study.md
      - Bring my model:
          - docs/tutorials/bring-my-model.md
          - From SPM: docs/tutorials/from-spm.md
          - From pymdp: docs/tutorials/from-pymdp.md
      - Notebooks:
          - notebooks/1-tour.md
          - notebooks/2-model-from-scratch.md
          - notebooks/3-lfp-in-mne.md
          - notebooks/4-real-game.md
          - A plan, rehearsed: notebooks/5-plan-a-study.md
  - Reference:
      - Studies:
          - docs/pipeline.md
          - docs/sources.md
          - Shipped tasks: docs/tasks.md
          - docs/outputs.md
          - docs/figures.md
          - docs/sweeps.md
          - docs/statistics.md
          - docs/cluster.md
      - Models:
          - docs/models.md
          - docs/spm.md
          - docs/pymdp.md
          - docs/bandit-models.md
          - The gambling models: docs/igt-models.md
          - docs/doom.md
      - People's data:
          - docs/data.md
          - docs/predict.md
          - docs/fitting.md
          - docs/hierarchy.md
          - docs/validate.md
      - Plans:
          - docs/planning.md
          - docs/design.md
          - docs/planning-blocks.md
      - Commands:
          - docs/commands.md
          - docs/options.md
      - Python and C:
          - docs/python.md
          - docs/python-api.md
          - docs/c.md
      - docs/glossary.md
  - Background:
      - Methods:
          - Inference: docs/methods.md
          - docs/signals.md
      - Evidence:
          - Against recordings: docs/validation-results.md
          - docs/cullen.md
          - docs/lookahead.md
          - docs/speed.md
          - docs/hierarchy-speed.md
      - docs/architecture.md
      - CHANGELOG.md
