package dev.resilience.internal.fleet;

import org.jspecify.annotations.Nullable;

/**
 * Which run-time changes an instance has.
 *
 * @param version the latest shared version that it has read
 * @param skipped how many shared changes it does not apply
 * @param local how many changes it alone has
 * @param problem why it cannot read the shared changes
 */
public record SettingsState(
        long version, long skipped, long local, @Nullable String problem) {}
