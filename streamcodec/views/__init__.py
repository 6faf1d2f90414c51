"""Pictures and tables of a flowgraph, of a link and of results."""
