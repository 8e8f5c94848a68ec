"""The content of the page. Each function turns the results into one section, or says why there is none."""
