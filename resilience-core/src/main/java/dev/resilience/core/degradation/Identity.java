package dev.resilience.core.degradation;

import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/** Stands for one object in the key of a stale value, and matches no other. It does not keep that object alive. */
public final class Identity {
    private final WeakReference<@Nullable Object> object;
    private final int hash;

    public Identity(@Nullable Object object) {
        this.object = new WeakReference<>(object);
        this.hash = System.identityHashCode(object);
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public boolean equals(@Nullable Object other) {
        return other instanceof Identity same && hash == same.hash && object.get() == same.object.get();
    }

    @Override
    public int hashCode() {
        return hash;
    }
}
