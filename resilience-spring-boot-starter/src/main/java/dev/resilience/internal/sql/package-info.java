/** What SQL statements and transactions may have changed. JDBC and R2DBC share it. */
@NullMarked
package dev.resilience.internal.sql;

import org.jspecify.annotations.NullMarked;
