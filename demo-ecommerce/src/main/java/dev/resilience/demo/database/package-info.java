/** The shop's sample data, and a stand-in for the latency of a distant database. */
@NullMarked
package dev.resilience.demo.database;

import org.jspecify.annotations.NullMarked;
