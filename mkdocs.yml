site_name: informed_np
theme:
  name: readthedocs
  highlightjs: false # It would come from the network.
  navigation_depth: 2
extra_css: [site.css]
use_directory_urls: false
exclude_docs: "*.py"
hooks: [docs/site_hooks.py] # They add the front page, the navigation and the docstrings' pages.
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
markdown_extensions:
  - toc: { permalink: "#" }
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_options: { warnings: false } # Several arguments may share one line.
            docstring_section_style: list
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_if_no_docstring: true
            show_root_full_path: false
            show_root_heading: true
            show_source: false
