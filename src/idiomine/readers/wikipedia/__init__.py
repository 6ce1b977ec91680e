"""Wikipedia dumps: download, MediaWiki XML and wikitext."""
