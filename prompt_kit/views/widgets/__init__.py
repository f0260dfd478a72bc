"""The live views: ipywidgets controls around the HTML of the modules above."""
