// Runs last, when all of the page's scripts are read.

drawCharts();
enableGroups();
enableSorting();
enableSearch();
enableLinks();
