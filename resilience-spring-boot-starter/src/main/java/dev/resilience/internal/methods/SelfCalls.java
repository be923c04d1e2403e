package dev.resilience.internal.methods;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.Handle;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;
import org.springframework.util.ClassUtils;

/** Reads a bean's bytecode to find calls to its own annotated methods, which bypass the proxy and so the guards. */
final class SelfCalls extends ClassVisitor {
    private final Class<?> type;
    private final Map<String, GuardedMethod> guarded = new HashMap<>();
    private final Set<String> warnings;

    private SelfCalls(Class<?> type, List<GuardedMethod> methods, Set<String> warnings) {
        super(SpringAsmInfo.ASM_VERSION);
        this.type = type;
        this.warnings = warnings;
        methods.forEach(each -> guarded.put(each.method.getName() + Type.getMethodDescriptor(each.method), each));
    }

    /**
     * Returns the warnings. Under a guard on the whole class the outer call is guarded too, so only methods' own
     * annotations count.
     */
    static Set<String> in(Collection<GuardedMethod> methods) {
        Set<String> warnings = new TreeSet<>();
        methods.stream()
                .filter(GuardedMethod::hasOwnGuardAnnotation)
                .collect(Collectors.groupingBy(method -> method.type))
                .forEach((type, own) -> {
                    for (Class<?> each = type; each != null && each != Object.class; each = each.getSuperclass()) {
                        new SelfCalls(each, own, warnings).read();
                    }
                });
        return warnings;
    }

    private void read() {
        try (InputStream bytes = type.getResourceAsStream(ClassUtils.getClassFileName(type))) {
            if (bytes != null) { // A generated class has no file.
                new ClassReader(bytes).accept(this, ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public @Nullable MethodVisitor visitMethod(
            int access, String name, String descriptor, @Nullable String signature, String @Nullable [] exceptions) {
        return (access & (Opcodes.ACC_STATIC | Opcodes.ACC_BRIDGE)) != 0 ? null : new Body(name, name + descriptor);
    }

    /**
     * Counts the loads of {@code this} that no instruction has consumed yet. Reading a field consumes one. That
     * distinguishes a call through an injected reference to the bean from a call on {@code this}.
     */
    private final class Body extends MethodVisitor {
        private final String method;
        private final String signature;
        private int pendingThisLoads;

        Body(String method, String signature) {
            super(SpringAsmInfo.ASM_VERSION);
            this.method = method;
            this.signature = signature;
        }

        @Override
        public void visitVarInsn(int opcode, int variable) {
            pendingThisLoads += opcode == Opcodes.ALOAD && variable == 0 ? 1 : 0;
        }

        @Override
        public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
            if (opcode == Opcodes.GETFIELD || opcode == Opcodes.PUTFIELD) {
                consumeThis(owner, "");
            }
        }

        @Override
        public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean isInterface) {
            if (opcode == Opcodes.INVOKESPECIAL && !name.equals("<init>")) {
                pendingThisLoads = Math.max(0, pendingThisLoads - 1); // super.b() is part of the call that was guarded.
            } else if (opcode != Opcodes.INVOKESTATIC) {
                consumeThis(owner, name + descriptor);
            }
        }

        @Override
        public void visitInvokeDynamicInsn(String name, String descriptor, Handle bootstrap, Object... arguments) {
            for (Object argument : arguments) {
                if (argument instanceof Handle target
                        && target.getTag() != Opcodes.H_INVOKESTATIC
                        && !descriptor.startsWith("()")) {
                    consumeThis(target.getOwner(), target.getName() + target.getDesc());
                }
            }
        }

        private void consumeThis(String owner, String member) {
            if (pendingThisLoads > 0 && owner.equals(Type.getInternalName(type))) {
                pendingThisLoads--;
                GuardedMethod callee = guarded.get(member);
                if (callee == null) {
                    return;
                }
                String caller = method.replaceFirst("^lambda\\$(.*)\\$\\d+$", "$1");
                // A recursive call, or a call from a guarded overload, has already passed a guard.
                if (!(caller.equals(callee.method.getName())
                        && (guarded.containsKey(signature) || signature.startsWith("lambda$")))) {
                    warnings.add(type.getSimpleName() + "." + caller + "() calls " + callee
                            + " on itself, so that call passes none of its guards." + " Move " + callee.method.getName()
                            + " to another bean, or call it through an injected reference to this bean (@Lazy).");
                }
            }
        }
    }
}
