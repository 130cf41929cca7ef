upgradeTables(document);
