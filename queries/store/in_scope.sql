-- The tables with the rows of one scope only. A view takes no parameters.
CREATE TEMP VIEW episodes AS FROM file.main.episodes WHERE scope = $scope;
CREATE TEMP VIEW steps AS FROM file.main.steps WHERE scope = $scope;
CREATE TEMP VIEW notes AS FROM file.main.notes WHERE scope = $scope;
