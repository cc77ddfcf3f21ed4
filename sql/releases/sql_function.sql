-- The UDFs behind it have names of their own per connection: UDFs are shared by all connections to a
-- database, and calling one whose connection has closed would crash.
-- A table function's arguments are worked out as the query is bound, so `vet` runs before any call.
CREATE OR REPLACE TEMPORARY MACRO {function}
    (source, epsilon) AS {udf}(current_query_id(), source, epsilon),
    (source, epsilon, name) AS {udf}(current_query_id(), source, epsilon, name),
    (source, epsilon, name, options) AS CASE
        WHEN (FROM repeat({vet}(current_query_id(), options), 1))
        THEN {udf}(current_query_id(), source, epsilon, name, options)
    END;
