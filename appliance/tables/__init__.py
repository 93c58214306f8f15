"""Table structure: grids, spans and cells, and tables that run over several pages."""
