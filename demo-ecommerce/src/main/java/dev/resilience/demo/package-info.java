/** What makes the shop a demo: sample data, fake partners, a crowd and a public status. The shop imports none of it. */
@NullMarked
package dev.resilience.demo;

import org.jspecify.annotations.NullMarked;
