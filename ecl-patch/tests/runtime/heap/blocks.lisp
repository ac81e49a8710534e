;;;; An instance is one block from its thread's free list. Anything may land in its allocation or in a read.

(in-package #:traps)

(defun in-fresh-stack (function)
  "So that no dead frame keeps what FUNCTION dropped."
  #+threads (join (spawn function))
  #-threads (funcall function))

(defun survivors (pointers)
  (collect-garbage)
  (count-if #'ext:weak-pointer-value pointers))

(defcase value-dropped-after-a-switch-dies
  (defclass %a () ((x :initarg :x) (y :initarg :y)))
  (defclass %b () (pad x))
  (defparameter %objects '())
  (defun %survivors (switch)
    (survivors (in-fresh-stack
                (lambda ()
                  (setf %objects (loop repeat 200 collect (make-instance '%a :x (vector 1) :y (vector 2))))
                  (prog1 (loop for o in %objects
                               collect (ext:make-weak-pointer (slot-value o 'x)) collect (ext:make-weak-pointer (slot-value o 'y)))
                    (funcall switch))))))
  (once (%survivors (lambda ())) 400)
  (once (< (%survivors (lambda () (dolist (o %objects) (setf (slot-value (change-class o '%b) 'x) nil)))) 20) t)
  (once (< (%survivors (lambda () (dolist (o %objects) (si:allocate-raw-instance o (find-class '%b) 2)))) 20) t)
  (once (< (%survivors (lambda () (eval '(defclass %a () (pad x))) (dolist (o %objects) (setf (slot-value o 'x) nil)))) 20) t))

(defcase old-instance-keeps-its-values-through-collections
  (defclass %a () ((x :initform (list 1)) (y :initform (list 2))))
  (defclass %b () (x))
  (defparameter %old nil)
  (defmethod update-instance-for-different-class :before ((old %a) new &key) (collect-garbage) (setf %old old))
  (once (let ((o (change-class (make-instance '%a) '%b)))
          (setf (slot-value o 'x) 3)
          (collect-garbage)
          (list (slot-value %old 'x) (slot-value %old 'y) (slot-value o 'x)))
        ((1) (2) 3))
  (defmethod update-instance-for-redefined-class :before ((o %a) added gone values &key) (collect-garbage) (note values))
  (once (let ((o (make-instance '%a)))
          (eval '(defclass %a () (x)))
          (noting (slot-value o 'x)))
        ((1) (y (2)))))

(defcase instance-with-a-finalizer-is-finalized
  (defclass %a () ((x :initform 1)))
  (defparameter %count 0)
  (once (progn (in-fresh-stack (lambda ()
                                 (loop repeat 200 do (ext:set-finalizer (make-instance '%a) (lambda (o) (incf %count (slot-value o 'x)))))))
               (loop repeat 3 do (collect-garbage))
               (< 180 %count 201))
        t))

(defcase slots-alone-keep-their-block
  (defclass %a () ((x :initarg :x)))
  ;; The stack holds the slots' addresses and nothing else of the instances.
  (load-compiled '((defun %kept (make churn)
                     (ffi:c-inline (make churn) (:object :object) :int
                                   "{ cl_object *volatile held[2000]; int i; @(return) = 0;
                                      for (i = 0; i < 2000; i++) held[i] = cl_funcall(2, #0, ecl_make_fixnum(i))->instance.slots;
                                      cl_funcall(1, #1);
                                      for (i = 0; i < 2000; i++) @(return) += *held[i] == ecl_make_fixnum(i); }"))))
  (once (%kept (lambda (i) (make-instance '%a :x i)) (lambda () (collect-garbage) (loop repeat 100000 do (make-instance '%a :x -1))))
        2000))

(defcase threads-get-blocks-of-their-own
  (defclass %a () ((x :initarg :x) (y :initarg :y)))
  (once (in-threads 4 (lambda (id)
                        (loop repeat 30
                              always (loop for o in (loop for i below 5000 collect (make-instance '%a :x id :y i))
                                           for i from 0
                                           always (and (eql (slot-value o 'x) id) (eql (slot-value o 'y) i))))))
        (t t t t)))

(defcase ended-threads-give-their-blocks-back
  (defun %uncollectable () (si:call-cfun (si:find-foreign-symbol "GC_get_non_gc_bytes" :default :pointer-void 0) :long '() '()))
  (defclass %a () ((x :initform (list 1))))
  (defun %threads () (loop repeat 300 do (join (spawn (lambda () (make-instance '%a))))) (%uncollectable))
  ;; A thread's lists take 264 bytes, and keep a page for each size.
  (once (< (- (- (%threads) (%threads))) (* 300 100)) t))

(defvar *intruder*)
(defun intrude () (funcall *intruder*))

(defun at-each-instruction (forms prepare intruder check)
  "For each of FORMS, what CHECK makes of its values, with INTRUDER after each number of instructions.
PREPARE gives the O of the other three."
  (load-compiled `((ffi:clines ,*stepper* "static void after_steps(void) { raise(SIGUSR2); }")
                   (defun interrupted (i count o)
                     (declare (ignorable o))
                     (ecase i ,@(loop for form in forms for i from 0
                                      collect `(,i (when count (ffi:c-inline (count) (:int) :void "start_stepping(#0);"))
                                                   (let ((value ,form))
                                                     (values value (and count (ffi:c-inline () () :bool "stop_stepping()"
                                                                                            :one-liner t :side-effects t))))))))))
  (ext:set-signal-handler ext:+sigusr2+ 'intrude)
  (loop for i below (length forms)
        collect (loop with outcomes = '()
                      for count from 0
                      do (loop repeat 3 do (funcall 'interrupted i nil (funcall prepare)))
                         (let* ((o (funcall prepare)) (*intruder* (lambda () (funcall intruder o))))
                           (multiple-value-bind (value came) (funcall 'interrupted i count o)
                             (pushnew (funcall check value o) outcomes :test #'equal)
                             (unless came
                               (assert (> count 10))
                               (return outcomes)))))))

#+x86_64
(defcase interrupt-and-collection-land-anywhere-in-an-allocation
  (defclass %a () ((x :initarg :x) (y :initform :y)))
  (defstruct (%s (:constructor %make-s (x))) x (y :y))
  (defun %some (x) (loop repeat 3 collect (make-instance '%a :x x) collect (%make-s x) collect (cons x :y)))
  (defun %parts (o) (if (consp o) (list (car o) (cdr o)) (list (slot-value o 'x) (slot-value o 'y))))
  (once (at-each-instruction '((make-instance '%a :x 1) (%make-s 1) (cons 1 :y))
                             (lambda () (list nil))
                             (lambda (box) (collect-garbage) (setf (car box) (%some 2)))
                             (lambda (value box &aux (later (%some 3)))
                               (remove-duplicates (mapcar #'%parts (append (list value) (car box) later)) :test #'equal)))
        ((((1 :y) (2 :y) (3 :y))) (((1 :y) (2 :y) (3 :y))) (((1 :y) (2 :y) (3 :y))))))

#+x86_64
(defcase interrupt-gets-a-block-of-its-own
  ;; Nothing else has this size, and the first fault ends the case, so a broken list harms no other object.
  (eval `(defclass %a () ,(loop repeat 41 collect (gensym))))
  (once (catch 'shared
          (at-each-instruction '((make-instance '%a))
                               (lambda () (list nil))
                               (lambda (box) (setf (car box) (make-instance '%a)))
                               (lambda (value box) (if (eq value (car box)) (throw 'shared :shared) :own))))
        ((:own))))

#+x86_64
(defcase slots-are-retired-anywhere-in-a-read
  (defclass %a () ((x :initform :x :reader %x)))
  (defclass %b () (pad (x :reader %x)))
  (defparameter %slot (first (class-slots (class-of (make-instance '%a)))))
  (defun %by-name (function o) (funcall (the function function) o 'x))
  (once (at-each-instruction '((%x o) (slot-value o 'x) (slot-boundp o 'x) (%by-name #'slot-boundp o)
                               (slot-boundp-using-class (class-of o) o %slot)
                               #+threads (mp:compare-and-swap (slot-value o 'x) :x :x) #-threads (%x o))
                             (lambda () (make-instance '%a))
                             (lambda (o) (change-class o '%b) (collect-garbage))
                             (lambda (value o) (declare (ignore o)) value))
        ((:x) (:x) (t) (t) (t) (:x))))

#+x86_64
(defcase write-by-position-follows-its-slot-anywhere
  (defclass %a () ((x :initform :old)))
  (defclass %b () ((x) (y :initform :y)))
  (once (at-each-instruction '((setf (standard-instance-access o 0) :new) (standard-instance-access o 0))
                             (lambda () (make-instance '%a))
                             (lambda (o) (change-class o '%b) (collect-garbage))
                             (lambda (value o) (list value (slot-value o 'x))))
        (((:new :new)) ((:old :old)))))

;; The collector reads no link in such a block. If it took the rest of a list back, two objects would share one.
(defcase free-blocks-without-pointers-outlast-a-collection
  (defun %fill (count) (loop for i below count collect (cons (* i 1d0) (make-string 20 :initial-element (code-char (+ 65 (mod i 26)))))))
  (defun %whole-p (list) (loop for (float . string) in list for i from 0 always (and (eql float (* i 1d0)) (= (char-code (char string 19)) (+ 65 (mod i 26))))))
  (load-compiled '((ffi:clines "#include <gc/gc_mark.h>")
                   (defun %marked (size)
                     "How often a collection marks the second block of the list. One from a list that is refilled later has no mark.
                      So the gaps in the heap, which make short lists, are filled first and stay filled."
                     (ffi:c-inline (size) (:int) :int "{ void *volatile *held = ecl_alloc(50180 * sizeof *held); int i; @(return) = 0;
                        for (i = 0; i < 50000; i++)
                          held[i] = ecl_alloc_atomic(#0);
                        for (; i < 50180; i += 3) {
                          held[i] = ecl_alloc_atomic(#0);
                          GC_gcollect();
                          held[i + 1] = ecl_alloc_atomic(#0);
                          held[i + 2] = ecl_alloc_atomic(#0);
                          @(return) += GC_base(held[i + 2]) && GC_is_marked(held[i + 2]);
                        } }"))))
  (once (loop for size in '(16 48 432) collect (> (%marked size) 30)) (t t t))
  (once (loop for count from 1 to 300 by 23 always (let ((first (%fill count))) (collect-garbage) (and (%whole-p (%fill 2000)) (%whole-p first)))) t))

(defcase collector-looks-up-no-symbol-of-libecl
  (load-compiled '((ffi:clines "#include <gc/gc_mark.h>")
                   (defun %bounds (object)
                     (ffi:c-inline (object) (:object) (values :bool :bool)
                                   "@(return 0) = (void *)ECL_T >= GC_least_plausible_heap_addr && (void *)ECL_T < GC_greatest_plausible_heap_addr;
                                    @(return 1) = (void *)#0 >= GC_least_plausible_heap_addr && (void *)#0 < GC_greatest_plausible_heap_addr;"))))
  (once (loop for size in '(10 100000 30000000)
              collect (let ((vector (make-array size :element-type 'base-char))) (collect-garbage) (multiple-value-list (%bounds vector))))
        ((nil t) (nil t) (nil t))))
