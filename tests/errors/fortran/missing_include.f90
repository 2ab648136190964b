include 'nowhere.inc' ! error: cannot find the included file 'nowhere.inc'
