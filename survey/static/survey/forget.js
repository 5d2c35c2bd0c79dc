// The link has closed, so the tab drops what it kept for want of a connection.
sessionStorage.clear();
