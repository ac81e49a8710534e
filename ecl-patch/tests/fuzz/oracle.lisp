;;;; What a program must do, worked out from the standard with lists alone: no CLOS and no cache.

(in-package #:fuzz)

(defvar *model*)

(defstruct (thing (:type vector) (:copier nil)) class values)

(defmacro fact (&rest key) `(gethash (list ,@key) *model*))

(defun fail () (throw 'exit :error))

;;; Classes

(defun supers (class) (first (fact :class class)))
(defun direct-slots (class) (second (fact :class class)))

(defun precedence (class)
  "Section 4.3.5."
  (let* ((left (labels ((all (c) (cons c (mapcan #'all (supers c))))) (remove-duplicates (all class))))
         (pairs (loop for c in left nconc (loop for (a b) on (cons c (supers c)) when b collect (cons a b))))
         (order '()))
    (loop while left
          do (let* ((free (remove-if (lambda (c) (rassoc c pairs)) left))
                    (next (or (loop for c in order thereis (first (intersection free (supers c)))) (first free))))
               (push next order)
               (setf left (remove next left) pairs (remove next pairs :key #'car))))
    (reverse order)))

(defun slot-owner (class slot)
  (find-if (lambda (c) (assoc slot (direct-slots c))) (precedence class)))

(defun expect-class (class supers slots defaults)
  (let ((old-owner (slot-owner class 'shared)))
    (when (assoc 'shared slots)
      (setf (fact :shared class) (if old-owner (fact :shared old-owner) (second (assoc 'shared slots)))))
    (setf (fact :class class) (list supers slots defaults))))

;;; Slots. A thing's values are an association list of its local slots, with NIL for unbound.

(defun conform (thing &optional initargs)
  "Gives THING the local slots that its class has now."
  (setf (thing-values thing)
        (loop with class = (thing-class thing)
              for slot in (remove 'shared *slots*)
              when (slot-owner class slot)
                collect (or (assoc slot (thing-values thing))
                            (list slot (or (second (assoc slot initargs))
                                           (loop for c in (precedence class)
                                                 for value = (second (assoc slot (direct-slots c)))
                                                 when value return (initial-value value)))))))
  thing)

(defun hooks (kind class)
  (remove-if-not (lambda (c) (fact :hook kind c)) (precedence class)))

(defun expect-make (object class initargs)
  (loop for c in (precedence class)
        do (loop for (slot value) in (third (fact :class c))
                 unless (assoc slot initargs)
                   do (setf initargs (append initargs (list (list slot (initial-value value)))))))
  (loop for (slot) in initargs
        unless (if (eq slot 'extra) (hooks :initialize class) (slot-owner class slot)) do (fail))
  (when (assoc 'shared initargs)
    (setf (fact :shared (slot-owner class 'shared)) (second (assoc 'shared initargs))))
  (setf (fact :object object) (conform (make-thing :class class) initargs))
  (dolist (kind '(:wrap :fill))
    (dolist (c (hooks kind class))
      (note (list kind c))))
  (dolist (c (hooks :initialize class) :done)
    (note (list c (second (assoc 'extra initargs))))))

(defun expect-again (object initargs &aux (class (thing-class (fact :object object))))
  (dolist (c (hooks :reinitialize class))
    (note (list :again c (second (assoc 'extra initargs)))))
  (loop for (slot) in initargs
        unless (if (eq slot 'extra) (hooks :reinitialize class) (slot-owner class slot)) do (fail))
  (loop for (slot value) in initargs
        unless (eq slot 'extra) do (expect-slot object slot :name value)))

(defun expect-slot (object slot how &optional new)
  (let* ((thing (fact :object object))
         (owner (slot-owner (thing-class thing) slot)))
    (when (or owner (not (eq how :accessor)))
      (conform thing))
    (unless owner (fail))
    (let ((cell (assoc slot (thing-values thing))))
      (cond ((and new cell) (setf (second cell) new))
            (new (setf (fact :shared owner) new))
            (t (let ((value (if cell (second cell) (fact :shared owner))))
                 (cond ((eq how :boundp) (and value t))
                       (t (mapc #'note (hooks :read (thing-class thing)))
                          (or value (fail))))))))))

;;; Methods. A method is ((qualifier specializers) body id).

(defun value-of (operand)
  (cond ((member operand *objects*) (fact :object operand))
        ((member operand *odd-numbers*) (symbol-value operand))
        (t operand)))

(defun method-key (qualifier specializers)
  (list qualifier (loop for s in specializers collect (if (consp s) (list 'eql (value-of (second s))) s))))

(defun rank (specializer argument)
  (if (consp specializer)
      (and (eql (second specializer) argument) -1)
      (position specializer
                (append (etypecase argument
                          (vector (append (precedence (thing-class argument)) '(standard-object)))
                          (integer '(integer number)) (number '(number)) (null '(null symbol)) (symbol '(symbol)))
                        '(t)))))

(defun applicable (function arguments)
  (flet ((ranks (method)
           (funcall (if (second (fact :generic function)) #'reverse #'identity)
                    (mapcar #'rank (second (first method)) arguments))))
    (sort (loop for method in (fact :methods function) unless (member nil (ranks method)) collect method)
          (lambda (a b) (loop for x in (ranks a) for y in (ranks b) unless (= x y) return (< x y))))))

(defun run-method (method signature arguments next)
  (destructuring-bind (body id &aux (count (first signature)) (tail (nthcdr count arguments))) (rest method)
    (note (list id (label (first arguments))
                (ecase (second signature)
                  (:none nil) (:optional (if tail (first tail) 10)) (:rest tail) (:key (getf tail :k 20)))))
    (flet ((next (&optional (arguments arguments)) (if next (funcall next arguments) (fail))))
      (ecase body
        ((:plain :closure) id)
        (:values (values id :second))
        (:throw (throw 'exit id))
        (:tail (next))
        ((:next :assigned :function :macro :destroying) (mix id (next)))
        ((:tested :own :own-for-stock) (if next (mix id (next)) id))
        (:twice (mix (next) (next)))
        ((:arguments :applied) (mix id (next (append (subseq arguments 0 count) (other-tail signature)))))
        (:escaping (push (lambda () (and next (next))) *later*) id)))))

(defun expect-call (function signature arguments)
  (let* ((methods (applicable function arguments))
         (combination (or (first (fact :generic function)) 'standard))
         (valid (rest (assoc combination *qualifiers*))))
    (labels ((group (qualifier) (remove qualifier methods :key #'caar :test-not #'eq))
             (chain (methods &optional last)
               (if methods
                   (lambda (arguments) (run-method (first methods) signature arguments (chain (rest methods) last)))
                   last))
             (each (methods arguments)
               (loop for method in methods collect (run-method method signature arguments nil)))
             (main (arguments &aux (primaries (group (first valid))))
               (ecase combination
                 (standard (each (group :before) arguments)
                           (multiple-value-prog1 (funcall (chain primaries) arguments)
                             (each (reverse (group :after)) arguments)))
                 (list (each primaries arguments))
                 (+ (if (rest methods)
                        (apply #'+ (each primaries arguments))
                        (run-method (first primaries) signature arguments nil)))
                 (or (if (rest primaries)
                         (values (run-method (first primaries) signature arguments nil))
                         (run-method (first primaries) signature arguments nil)))
                 ((weighed guarded)
                  (each (group :before) arguments)
                  (loop for value in (each primaries arguments) for weight from 1 sum (* weight value))))))
      (when (or (null (group (first valid)))
                (notevery (lambda (method) (member (caar method) valid)) methods)
                (and (eq (second signature) :none) (/= (length arguments) (first signature))))
        (fail))
      (funcall (chain (group :around) #'main) arguments))))

(defun expect-step (signatures kind &rest operands)
  (destructuring-bind (&optional a b c d e) operands
    (flet ((drop-method ()
             (setf (fact :methods a) (remove (method-key b c) (fact :methods a) :key #'first :test #'equal))))
      (ecase kind
        (:class (expect-class a b c d))
        ((:obsolete :intrude :trace))
        (:hook (setf (fact :hook a b) c))
        (:generic (setf (fact :generic a) (list b c)))
        (:remove (drop-method))
        (:method (drop-method) (push (list (method-key b c) d e) (fact :methods a)))
        (:change (setf (thing-class (conform (fact :object a))) b) (conform (fact :object a)))
        (:make (expect-make a b d))
        (:again (expect-again a b))
        ((:read :write) (expect-slot a b c d))
        (:test (let* ((class (thing-class (fact :object a))) (is (and (member b (precedence class)) t)))
                 (list is is nil (eq class b) (and (slot-owner class c) t))))
        (:call (expect-call a (signature a signatures) (append (mapcar #'value-of c) d)))))))

(defun expected (program)
  (let ((*model* (make-hash-table :test 'equal)))
    (dolist (object *objects*)
      (setf (fact :object object) (make-thing :class 'c0)))
    (loop for (nil . step) in (rest program)
          collect (observe (first step) (lambda () (apply #'expect-step (first program) step))))))
