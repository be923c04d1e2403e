package dev.resilience.core.overload;

import dev.resilience.core.settings.Mode;
import dev.resilience.core.settings.Setting;

/**
 * Automatic shedding needs no numbers.
 *
 * @param mode whether calls are shed, only counted, or not even measured
 */
public record SheddingSettings(@Setting("enforce") Mode mode) {}
