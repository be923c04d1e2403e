/** What integrations and new kinds of guard need from the engine. Start at {@link dev.resilience.core.spi.Engine}. */
@NullMarked
package dev.resilience.core.spi;

import org.jspecify.annotations.NullMarked;
