package dev.resilience.internal.transaction;

import dev.resilience.internal.support.ArgumentValues;
import dev.resilience.internal.support.PrivateField;
import jakarta.persistence.EntityManager;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.ResourceHolderSupport;

/** What a call may have done to a JPA persistence context, which sends nothing until it is flushed. */
public final class PersistenceContexts {
    /** Spring increments it on each use of a shared entity manager. */
    private static final PrivateField<Integer> USES = PrivateField.optional(
            ResourceHolderSupport.class.getName(),
            "referenceCount",
            Integer.class,
            "retries cannot tell whether an entity manager was used. Inside a caller's JPA transaction, only methods that suspend it are retried");

    private PersistenceContexts() {}

    /** Returns whether this version of Spring counts uses. If not, the first call logs a warning. */
    public static boolean canCountUses() {
        return USES.exists();
    }

    static int uses(Object holder) {
        return Objects.requireNonNullElse(USES.read(holder), 0);
    }

    /** Whether an argument contains a managed entity. Its setters change it without any use of the entity manager. */
    static boolean managesAny(Object holder, @Nullable Object[] arguments) {
        EntityManager entities = ((EntityManagerHolder) holder).getEntityManager();
        return ArgumentValues.anyMatch(
                arguments,
                value -> entities.getMetamodel().getEntities().stream()
                                .anyMatch(type -> type.getJavaType().isInstance(value))
                        && entities.contains(value));
    }
}
