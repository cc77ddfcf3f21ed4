-- The UDF behind it has a name of its own per connection: UDFs are shared by all connections to a
-- database, and calling one whose connection has closed would crash.
CREATE OR REPLACE TEMPORARY MACRO {function}
    (source, epsilon) AS {udf}(source, epsilon),
    (source, epsilon, name) AS {udf}(source, epsilon, name),
    (source, epsilon, name, options) AS {udf}(source, epsilon, name, options);
