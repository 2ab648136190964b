data i, j /1/ ! error: this DATA statement has more variables than values
