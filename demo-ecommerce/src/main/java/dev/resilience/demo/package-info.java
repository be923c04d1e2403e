/** What makes the shop a demo: sample data, fake partners and a crowd. The shop imports none of it. */
@NullMarked
package dev.resilience.demo;

import org.jspecify.annotations.NullMarked;
