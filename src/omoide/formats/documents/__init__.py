"""PDF and Word, and the steps from any document's headings and paragraphs to passages."""
